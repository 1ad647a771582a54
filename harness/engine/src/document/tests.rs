//! The parser and the look-ups take short cuts. These compare them with the plain way, on seeded input.

use armrepro_arm::name::same;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn any_json() -> impl Strategy<Value = Json> {
    let text = || "[a-c]{0,30}[\"\\\\\n!#\\[\\]é😀]?[a-c]{0,9}";
    let leaf = prop_oneof![
        text().prop_map(Json::from),
        any::<Option<i32>>().prop_map(Json::from),
        any::<bool>().prop_map(Json::from),
    ];
    leaf.prop_recursive(3, 30, 5, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..5).prop_map(Json::from),
            vec((text(), inner), 0..5).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 100,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn json_is_read_as_it_was_printed(json in any_json()) {
        for text in [format!("{json}"), format!("{json:#}")] {
            prop_assert_eq!(&Document::parse("", text).unwrap().to_json(), &json);
        }
    }

    #[test]
    fn a_key_is_found_in_any_letter_case(keys in vec("[aAbBcé\u{c9}]{0,4}", 0..250)) {
        let members = keys.iter().enumerate().map(|(index, key)| format!("\"{key}\":{index}"));
        let document = Document::parse("", format!("{{{}}}", Vec::from_iter(members).join(",")));
        let document = document.unwrap();
        let object = document.root().as_object().unwrap();
        let distinct = Vec::from_iter(object.iter().map(|(key, _)| key.as_str()));
        prop_assert_eq!(document.duplicate_key().is_some(), distinct.len() < keys.len());
        let has_twin = |at: usize| distinct[..at].iter().any(|it| same(it, distinct[at]));
        prop_assert_eq!(object.has_keys_differing_in_case(), (0..distinct.len()).any(has_twin));
        for wanted in keys.iter().flat_map(|key| [key.clone(), key.to_uppercase(), format!("{key}a")]) {
            let exact = distinct.iter().position(|key| *key == wanted);
            let plain = exact.or_else(|| distinct.iter().position(|key| same(key, &wanted)));
            prop_assert_eq!(object.position(&wanted), plain, "{}", wanted);
        }
    }
}
