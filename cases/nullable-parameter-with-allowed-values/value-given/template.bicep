module plan '../plan.bicep' = {
  name: 'plan'
  params: { tier: 'Basic' }
}

output tier string = plan.outputs.tier
