param colours string = '["red"]'

module worker 'worker.bicep' = {
  name: 'worker'
  params: { colours: colours }
}
