//! What must hold for any expression. The cases are random but seeded, so every run is the same.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

/// Strings that mean something to one function or another.
const TEXTS: &[&str] = &[
    "",
    "a",
    "A",
    "x",
    "it's",
    "é😀",
    "e\u{301}",
    "a b",
    "[",
    "\n",
    "1",
    "-",
    "{0}",
    "{0,-3:#,0.0e0;%}",
    "{0:E0}{1:G1}",
    "{",
    "%",
    "A.B/c",
    "/a/b",
    "10.0.0.0/31",
    "::/0",
    "https://a/b?c#d",
    "data:,é",
    "YQ==",
    "{a:[1.5,'\\u00e9']}",
    "9999-12-31T23:59:59-14:00",
    "0001-01-01",
    "-P2147483647Y",
    "PT0.5S",
    "u",
    "yyy K 'F",
];

fn literal() -> impl Strategy<Value = Expr> {
    let numbers = [i64::MIN, i32::MIN.into(), -1, 0, 1, 2, 16, 128, i32::MAX.into(), i64::MAX];
    prop_oneof![2 => select(TEXTS).prop_map(Value::from), 1 => select(numbers.to_vec()).prop_map(Value::Int)].prop_map(Expr::Value)
}

/// Any function called with any arguments, some of them unknown or secret in what-if.
fn expression() -> impl Strategy<Value = Expr> {
    let special = [
        "reference('a').url",
        "parameters('secret')",
        "json('1.5')",
        "null()",
        "range(0, 2)",
        "createObject('a', 1)",
    ];
    let leaf = prop_oneof![3 => literal(), 1 => select(special.to_vec()).prop_map(|source| parse(source).unwrap())];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let names: Vec<_> =
            functions::all().map(|builtin| builtin.name).chain(["my.function"]).collect();
        let call = (select(names), vec(inner.clone(), 0..4))
            .prop_map(|(name, arguments)| Expr::call(name, arguments));
        (call, proptest::option::weighted(0.2, inner))
            .prop_map(|(call, key)| key.into_iter().fold(call, Expr::access))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn printing_and_parsing_gives_it_back(expression in expression()) {
        for printed in [format!("{expression}"), format!("{expression:#}")] {
            prop_assert_eq!(format!("{:?}", parse(&printed).unwrap()), format!("{expression:?}"));
        }
    }

    #[test]
    fn evaluation_neither_panics_nor_prints_a_secret(expression in expression()) {
        if let Ok(value) = run(&expression.to_string(), true) {
            let printed = Expr::from(value).to_string();
            prop_assert!(!printed.contains("hush"), "{expression} gives {printed}");
        }
    }
}
