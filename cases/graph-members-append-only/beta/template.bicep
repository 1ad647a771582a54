extension microsoftGraph

param userIds array

resource team 'Microsoft.Graph/groups@beta' = {
  uniqueName: 'team'
  displayName: 'Team'
  mailNickname: 'team'
  mailEnabled: false
  securityEnabled: true
  members: userIds
}
