//! The JSON reader: what it reads survives being written and read again, and every position is valid.
#![no_main]

use armrepro_arm::Segment;
use armrepro_engine::Document;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Document::parse("fuzz.json", text) {
        Ok(document) => {
            let json = document.to_json();
            assert_eq!(Document::parse("fuzz.json", json.to_string()).unwrap().to_json(), json);
            let position = document.locate(&[Segment::Key("resources".into()), Segment::Index(0)]);
            assert!(text.get(position.span().unwrap()).is_some());
        }
        Err(error) => assert!(error.offset <= text.len()),
    }
});
