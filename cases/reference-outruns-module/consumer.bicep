param connection string

output isGiven bool = !empty(connection)
