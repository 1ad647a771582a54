extension microsoftGraph

param group object

resource memberGroups 'Microsoft.Graph/groups@v1.0' existing = [
  for member in group.members: {
    uniqueName: member.name
  }
]

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: group.name
  displayName: group.displayName
  mailNickname: group.mailNickname
  mailEnabled: false
  securityEnabled: group.securityEnabled
  members: [for (member, i) in group.members: memberGroups[i].id]
}
