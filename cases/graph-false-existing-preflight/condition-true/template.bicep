extension microsoftGraph

var member = { name: 'readers', type: 'Group' }

resource memberGroup 'Microsoft.Graph/groups@v1.0' existing = if (!empty(member.type)) {
  uniqueName: member.name
}

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: 'team'
  displayName: 'Team'
  mailNickname: 'team'
  mailEnabled: false
  securityEnabled: true
  members: !empty(member.type) ? [memberGroup.id] : []
}
