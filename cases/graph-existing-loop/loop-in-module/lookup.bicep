extension microsoftGraph

param members array

resource memberGroups 'Microsoft.Graph/groups@v1.0' existing = [
  for member in members: {
    uniqueName: member.name
  }
]

output ids array = [for (member, i) in members: memberGroups[i].id]
