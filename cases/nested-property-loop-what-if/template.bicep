param groups array = [
  { name: 'web', collections: ['http', 'https'] }
  { name: 'mail', collections: ['smtp'] }
]

@batchSize(1)
resource ruleGroups 'Microsoft.Network/firewallPolicies/ruleCollectionGroups@2023-09-01' = [
  for group in groups: {
    name: 'policy/${group.name}'
    properties: {
      ruleCollections: [
        for name in group.collections: {
          name: name
          ruleCollectionType: 'FirewallPolicyFilterRuleCollection'
        }
      ]
    }
  }
]
