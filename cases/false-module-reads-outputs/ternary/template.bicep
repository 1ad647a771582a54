param enabled bool = false

module first '../echo.bicep' = if (enabled) {
  name: 'first'
  params: { text: 'hello' }
}

module second '../echo.bicep' = if (enabled) {
  name: 'second'
  params: { text: enabled ? first.outputs.text : '' }
}

output text string = enabled ? second.outputs.text : 'none'
