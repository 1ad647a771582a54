extension microsoftGraph

param memberCount int
param ownerCount int

var userIds = [for n in range(1, 21): 'aaaaaaaa-0000-4000-8000-${padLeft(n, 12, '0')}']

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: 'team'
  displayName: 'Team'
  mailNickname: 'team'
  mailEnabled: false
  securityEnabled: true
  members: take(userIds, memberCount)
  owners: take(userIds, ownerCount)
}
