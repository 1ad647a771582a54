param settings object

var texts = [for note in settings.notes: note.text]

output texts array = texts
