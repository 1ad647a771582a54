//! A parameter's value in the wrong place on a command line is never quoted.

#[test]
fn no_error_quotes_a_misplaced_value() {
    let commands: [&[&str]; 9] = [
        &["deploy", "t.json", "--name", "a"],
        &["deploy"],
        &["what-if", "t.json", "--mode"],
        &["validate", "t.json", "--scope"],
        &["test"],
        &["test", "--profile"],
        &["explain"],
        &["new", "never-made", "--template"],
        &[],
    ];
    for command in commands {
        for word in ["password=hunter2", "password=a::hunter2", r#"{"p": {"value": "hunter2"}}"#] {
            let (mut out, mut err) = (Vec::new(), Vec::new());
            let status = armrepro::run([command, &[word]].concat(), &mut out, &mut err);
            let printed = String::from_utf8([out, err].concat()).unwrap();
            assert_eq!(status, 2, "{printed}");
            assert!(
                printed.contains("***") && !printed.contains("hunter2"),
                "{command:?}: {printed}"
            );
        }
    }
}
