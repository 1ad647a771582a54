extension microsoftGraph

param userIds array = [
  'aaaaaaaa-0000-4000-8000-000000000001'
  'aaaaaaaa-0000-4000-8000-000000000002'
]

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: 'team'
  displayName: 'Team'
  mailNickname: 'team'
  mailEnabled: false
  securityEnabled: true
  members: userIds
}

output members string[] = team.members
