param principalId string

output seen string = principalId
