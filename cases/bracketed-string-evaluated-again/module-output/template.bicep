module palette 'palette.bicep' = {
  name: 'palette'
}

module worker '../worker.bicep' = {
  name: 'worker'
  params: { colours: palette.outputs.colours }
}
