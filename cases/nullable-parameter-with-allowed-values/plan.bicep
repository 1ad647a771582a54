param tier ('Basic' | 'Standard')?

output tier string = tier ?? 'Standard'
