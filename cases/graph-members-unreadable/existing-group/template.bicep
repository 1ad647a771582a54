extension microsoftGraph

resource team 'Microsoft.Graph/groups@v1.0' existing = {
  uniqueName: 'team'
}

output members string[] = team.members
