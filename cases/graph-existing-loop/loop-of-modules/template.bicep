extension microsoftGraph

param group object

module lookups 'lookup.bicep' = [
  for member in group.members: {
    name: 'lookup-${member.name}'
    params: { name: member.name }
  }
]

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: group.name
  displayName: group.displayName
  mailNickname: group.mailNickname
  mailEnabled: false
  securityEnabled: group.securityEnabled
  members: [for (member, i) in group.members: lookups[i].outputs.id]
}
