module plan 'plan.bicep' = {
  name: 'plan'
}

output tier string = plan.outputs.tier
