// A nullable parameter makes Bicep emit symbolic names (language version 2.0).
#disable-next-line no-unused-params
param unused string?
param enabled bool = false

module first '../echo.bicep' = if (enabled) {
  name: 'first'
  params: { text: 'hello' }
}

module second '../echo.bicep' = if (enabled) {
  name: 'second'
  params: { text: first.outputs.text }
}

output text string = enabled ? second.outputs.text : 'none'
