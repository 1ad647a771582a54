output useStorage bool = false
