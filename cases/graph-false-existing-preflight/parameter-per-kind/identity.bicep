param name string

resource memberIdentity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-07-31-preview' existing = {
  name: name
}

output id string = memberIdentity.properties.principalId
