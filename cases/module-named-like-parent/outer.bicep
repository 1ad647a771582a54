param innerName string

module inner 'inner.bicep' = {
  name: innerName
}
