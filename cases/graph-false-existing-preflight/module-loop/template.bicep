extension microsoftGraph

param group object

module lookups '../member.bicep' = [
  for (member, i) in group.members: {
    name: 'member-${i}'
    params: { member: member }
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
