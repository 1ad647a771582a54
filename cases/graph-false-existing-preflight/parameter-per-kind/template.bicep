extension microsoftGraph

param groupNames array = ['readers']
param identityNames array = ['worker']

module groups 'group.bicep' = [
  for name in groupNames: {
    name: 'group-${name}'
    params: { name: name }
  }
]

module identities 'identity.bicep' = [
  for name in identityNames: {
    name: 'identity-${name}'
    scope: resourceGroup('shared')
    params: { name: name }
  }
]

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: 'team'
  displayName: 'Team'
  mailNickname: 'team'
  mailEnabled: false
  securityEnabled: true
  members: [
    for i in range(0, length(groupNames) + length(identityNames)): i < length(groupNames)
      ? groups[i].outputs.id
      : identities[i - length(groupNames)].outputs.id
  ]
}
