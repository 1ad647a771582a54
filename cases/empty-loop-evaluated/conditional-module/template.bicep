param names array = []

module workers '../template.bicep' = if (!empty(names)) {
  name: 'workers'
  params: { names: names }
}
