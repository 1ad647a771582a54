//! Small tests of the language. The recordings of Microsoft's engine run in `harness/suite`.

mod properties;

use armrepro_arm::Fault;
use serde_json::{Value as Json, json};

use super::*;
use crate::expression::Marked;

/// A context whose parameters and variables hold their own names, but for `secret` and `unknown`.
struct Echo {
    budget: Budget,
    scope: Scope,
    partial: bool,
    secrets: RefCell<Secrets>,
}

impl Context for Echo {
    fn budget(&self) -> &Budget {
        &self.budget
    }

    fn secrets(&self) -> &RefCell<Secrets> {
        &self.secrets
    }

    fn is_partial(&self) -> bool {
        self.partial
    }

    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn parameter(&self, name: &str) -> Result<Value> {
        let origin = Expr::call("parameters", vec![Expr::Value(name.into())]);
        Ok(match name {
            "secret" => Value::Marked(Marked { value: "hush".into(), origin, secret: true }.into()),
            _ => name.into(),
        })
    }

    fn variable(&self, name: &str) -> Result<Value> {
        Ok(name.into())
    }

    fn copy_index(&self, _: Option<&str>) -> Result<i64> {
        Ok(0)
    }

    fn allow_read(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn read(&self, function: &str, arguments: &[Value]) -> Result<Value> {
        let mut arguments = arguments.to_vec();
        arguments[0] = format!("/{}", arguments[0].as_str().unwrap()).into();
        Ok(Value::Unknown(
            Expr::call(function, arguments.into_iter().map(Expr::Value).collect()).into(),
        ))
    }

    fn predicted(&self, function: &str, _: &[Value]) -> Option<Value> {
        (function == "reference").then(|| (&json!({"stated": {"list": [1]}})).into())
    }

    fn user_function(&self, _: &str, _: &[Value]) -> Option<Result<Value>> {
        None
    }

    fn fact(&self, fact: Fact<'_>) -> Result<Value> {
        Ok(Value::from(&match fact {
            Fact::Providers(_) => json!({"resourceTypes": [{
                "resourceType": "c",
                "apiVersions": ["2024-01-01"],
                "zoneMappings": [{"location": "West Europe", "zones": ["3", "1", "2"]}],
            }]}),
            Fact::RoleDefinitions => {
                json!({"value": [{"id": "/roles/r", "name": "r", "properties": {"roleName": "Reader"}}]})
            }
            Fact::Locations(_) => json!({"value": [{
                "name": "westeurope",
                "availabilityZoneMappings": [{"logicalZone": "1", "physicalZone": "westeurope-az2"}],
            }]}),
            other => json!({"fact": format!("{other:?}")}),
        }))
    }

    fn now(&self) -> Result<Time> {
        Ok(Time::default())
    }

    fn new_guid(&self) -> Result<String> {
        Ok(armrepro_arm::TENANT.into())
    }
}

fn run(source: &str, partial: bool) -> Result<Value> {
    let scope = Scope::ResourceGroup("sub".into(), "rg".into());
    evaluate(
        &Echo { budget: Budget::default(), scope, partial, secrets: RefCell::default() },
        &parse(source)?,
    )
}

#[track_caller]
fn check(source: &str, expected: Json) {
    assert_eq!(run(source, false).unwrap().to_json(), expected, "{source}");
}

/// Checks what partial evaluation leaves, printed as an expression.
#[track_caller]
fn check_partial(source: &str, expected: &str) {
    assert_eq!(Expr::from(run(source, true).unwrap()).to_string(), expected);
}

#[track_caller]
fn check_limit(source: &str, words: &str) {
    match &run(source, true).unwrap_err().kind {
        ErrorKind::Fault(Fault::Limit(limit)) => assert!(limit.contains(words), "{limit}"),
        other => panic!("{other:?}"),
    }
}

#[test]
fn every_function_has_an_example_that_holds() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/expression/functions");
    let mut examples = Vec::new();
    for file in folder.read_dir().unwrap() {
        let code = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let docs: String = code.lines().filter_map(|line| line.strip_prefix("///")).collect();
        let pieces: Vec<_> = docs.split('`').collect();
        for index in (1..pieces.len()).step_by(2) {
            let (source, claim) = (pieces[index], pieces[index + 1]);
            if claim == " is " {
                check(source, serde_json::from_str(pieces[index + 2]).unwrap());
            } else if claim.starts_with(" fails") {
                assert_eq!(run(source, false).unwrap_err().kind, ErrorKind::Invalid, "{source}");
            } else {
                continue;
            }
            examples.push(source.to_owned());
        }
    }
    for builtin in functions::all() {
        let call = format!("{}(", builtin.name);
        let shown =
            |example: &String| example.starts_with(&call) || example.contains(&format!("({call}"));
        assert!(examples.iter().any(shown), "{} has no example", builtin.name);
    }
}

#[test]
fn formats_follow_dotnet() {
    check(
        "format('{0:C} {0:E2} {0:G2} {0:X} {0:P}', 1234)",
        json!("¤1,234.00 1.23E+003 1.2E+03 4D2 123,400.00 %"),
    );
    check(
        "format('{0:00-00} {0:0;(0)} {0:#,} {0:0.0e+00}', -12345)",
        json!("-123-45 (12345) -12 -1.2e+04"),
    );
    check("format('{0:F0} {1}', json('2.5'), json('1e-7'))", json!("2 1E-07"));
    check(
        "dateTimeAdd('March 5, 2024 2:07 PM +02:00', 'PT1H', 'y K \\d t')",
        json!("24 +02:00 d P"),
    );
}

#[test]
fn searches_match_whole_letters() {
    check("startsWith('é', 'e')", json!(false));
    check("indexOf('😀e\u{301}x', 'ÉX')", json!(2));
    check("createObject('é', 1)['e\u{301}']", json!(1));
}

#[test]
fn a_failed_access_says_what_is_lacking() {
    let error = run("createObject('a', createObject()).a.b[add(1, 1)]", false).unwrap_err();
    assert_eq!(
        error.expression.as_ref().unwrap().to_string(),
        "createObject('a', createObject()).a.b"
    );
    assert_eq!(Value::from(error.lacking.clone().unwrap().1).to_json(), json!(["b", 2]));
}

#[test]
fn known_parts_fold() {
    check_partial("concat(add(1, 2), reference('a').url)", "concat(3, reference('/a').url)");
    check_partial("length(createArray(reference('a').url))", "1");
    check_partial("reference('a').stated.list[0]", "1");
    check_partial(
        "map(array(reference('a')), lambda('x', lambdaVariables('x').url))",
        "createArray(reference('/a').url)",
    );
    check_partial("reference('a').stated.other", "reference('/a').stated.other");
}

#[test]
fn undecided_branches_stay_unfolded() {
    check_partial(
        "if(reference('a').on, add(1, copyIndex()), reference('a').stated)",
        "if(reference('/a').on, add(1, 0), reference('/a').stated)",
    );
}

#[test]
fn a_secret_is_never_printed() {
    check_partial(
        "length(concat('a', parameters('secret')))",
        "length(concat('a', parameters('secret')))",
    );
    check_partial("createArray(1, parameters('secret'))[0]", "1");
    check_partial("listKeys('a', parameters('secret'))", "listKeys('/a', parameters('secret'))");
}

#[test]
fn growth_is_refused() {
    let doubled = |seed: &str, function: &str| {
        format!(
            "reduce(range(0, 60), 1, lambda('x', 'i', {function}({seed}lambdaVariables('x'), lambdaVariables('x'))))"
        )
    };
    check_limit(&doubled("", "createArray"), "larger than");
    check_limit(&doubled("reference('a').url, ", "createArray"), "larger than");
    check_limit(
        "reduce(range(0, 200), 1, lambda('x', 'i', createArray(lambdaVariables('x'))))",
        "nested",
    );
    check_limit("map(range(0, 9999), lambda('x', length(range(0, 9999))))", "work");
    check_limit(&format!("{}1{}", "a(".repeat(15_000), ")".repeat(15_000)), "nested");
    check_limit(&format!("a(){}", ".b".repeat(15_000)), "nested");
}
