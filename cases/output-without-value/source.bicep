param note string?

output note string? = note
