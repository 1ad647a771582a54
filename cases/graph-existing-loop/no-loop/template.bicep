extension microsoftGraph

param group object

resource memberGroup 'Microsoft.Graph/groups@v1.0' existing = {
  uniqueName: group.members[0].name
}

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: group.name
  displayName: group.displayName
  mailNickname: group.mailNickname
  mailEnabled: false
  securityEnabled: group.securityEnabled
  members: [memberGroup.id]
}
