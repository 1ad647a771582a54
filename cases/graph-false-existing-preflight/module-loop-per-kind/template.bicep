extension microsoftGraph

param group object

module identities '../member.bicep' = [
  for (member, i) in group.members: if (member.type =~ 'ManagedIdentity') {
    name: 'ManagedIdentity-${uniqueString(group.name)}-${i}'
    params: { member: member }
  }
]

module applications '../member.bicep' = [
  for (member, i) in group.members: if (member.type =~ 'Application') {
    name: 'Application-${uniqueString(group.name)}-${i}'
    params: { member: member }
  }
]

module principals '../member.bicep' = [
  for (member, i) in group.members: if (member.type =~ 'ServicePrincipal') {
    name: 'ServicePrincipal-${uniqueString(group.name)}-${i}'
    params: { member: member }
  }
]

module groups '../member.bicep' = [
  for (member, i) in group.members: if (member.type =~ 'Group') {
    name: 'Group-${uniqueString(group.name)}-${i}'
    params: { member: member }
  }
]

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: group.name
  displayName: group.displayName
  mailNickname: group.mailNickname
  mailEnabled: false
  securityEnabled: group.securityEnabled
  members: [
    for (member, i) in group.members: member.type =~ 'ManagedIdentity'
      ? identities[i].outputs.id
      : member.type =~ 'Application'
          ? applications[i].outputs.id
          : member.type =~ 'ServicePrincipal' ? principals[i].outputs.id : groups[i].outputs.id
  ]
}
