param members array

output ids array = [
  for member in members: reference(
    resourceId(member.resourceGroup, 'Microsoft.ManagedIdentity/userAssignedIdentities', member.name),
    '2023-07-31-preview'
  ).principalId
]
