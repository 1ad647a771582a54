param blocks array

output count int = length(blocks)
