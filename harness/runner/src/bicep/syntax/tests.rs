use super::*;

/// Each declaration as `keyword name = shape`.
#[track_caller]
fn check(text: &str, expected: &[&str]) {
    fn outline(value: &[Token]) -> String {
        let list = |items: Vec<String>| items.join(" ");
        let entry = |it: &Member<'_>| format!("{}:{}", it.key.unwrap_or("?"), outline(it.value));
        match shape(value) {
            Shape::Object(members) => format!("{{{}}}", list(members.iter().map(entry).collect())),
            Shape::Array(items) => format!("[{}]", list(items.into_iter().map(outline).collect())),
            Shape::Loop { body, .. } => format!("for {}", outline(body)),
            Shape::Other([only]) => only.literal().unwrap_or("_").into(),
            Shape::Other(_) => "_".into(),
        }
    }
    let tokens = tokens(text).unwrap();
    let line =
        |it: &Declaration<'_>| format!("{} {} = {}", it.keyword(), it.name(), outline(it.value()));
    assert_eq!(declarations(&tokens).iter().map(line).collect::<Vec<_>>(), expected);
}

#[test]
fn comments_and_strings_hide_what_looks_like_code() {
    check(
        "// var a = {\n/* var b = [\n*/ var c = 'x // y' // '\n#disable-next-line it's\n",
        &["var c = x // y"],
    );
    check(
        "var a = '''\nvar b = ${ '\n''''\nvar c = '\\'\\u{e9}\\${'",
        &["var a = var b = ${ '\n'", "var c = 'é${"],
    );
    check(
        "var a = $$'''\n${ $${f('''}''')}\n'''\nvar b = '${{ c: '}' }.c}'",
        &["var a = _", "var b = _"],
    );
}

#[test]
fn an_item_may_go_on_over_several_lines() {
    check(
        "param a string?\nparam b int?\n@secure()\nparam c object = {}",
        &["param a = _", "param b = _", "param c = {}"],
    );
    check(
        "type a =\n  | 'x'\n  | 'y'\nfunc b() int =>\n  1\nvar c = d!\nvar e = 1",
        &["type a = _", "func b = _", "var c = _", "var e = _"],
    );
    check("var a = [\n  b\n    ? c\n    : d\n  -1, !e\n  ...f\n]", &["var a = [_ _ _ _]"]);
    check("var a = {\n  b: c ?\n    d : e\n  type: f ?\n    g : h\n}", &["var a = {b:_ type:_}"]);
}

#[test]
fn values_keep_their_shape() {
    check("var a = any(({ 'b-c': ['d'], '${e}': 1, ...f }))", &["var a = {b-c:[d] ?:_ ?:_}"]);
    check("var a = [for (b, i) in c.?d ?? (e ? f : g): { h: i }]", &["var a = for {h:_}"]);
    check(
        "var a = [for b in c ? d : e: [b]]\nvar f = union({}, {})",
        &["var a = for [_]", "var f = _"],
    );
}

#[test]
fn what_is_not_closed_gives_no_tokens() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    for text in ["{", "(]", "}", "'a\n'", "'${'", "'''a", "/*", "'\\u{", "'\\", &deep] {
        assert_eq!(tokens(text), None, "{text}");
    }
}
