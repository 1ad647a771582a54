param innerName string = 'stage'

module outer 'outer.bicep' = {
  name: 'stage'
  params: { innerName: innerName }
}
