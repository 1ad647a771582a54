//! `armrepro serve` as a process: its port, its command, its signals and the files that it leaves.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value as Json, json};

use crate::common::{Project, template, widget};
use crate::server::{SUBSCRIPTION, Server};

fn in_group(short: &str) -> String {
    format!("{SUBSCRIPTION}/resourceGroups/rg/providers/{short}")
}

fn start(project: &Project, args: &[&str]) -> Server {
    Server::start(&mut project.command(&[&["serve"], args].concat()))
}

#[test]
fn bad_connections_harm_no_other() {
    let server = start(&Project::new(), &[]);
    let (mut good, id) = (server.connect(), &in_group("Microsoft.Resources/deployments/d"));

    let mut plain = TcpStream::connect(&good.host).unwrap();
    plain.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    let mut answer = Vec::new();
    drop(plain.read_to_end(&mut answer));
    assert!(!answer.starts_with(b"HTTP"));
    let (_silent, mut stalled) = (TcpStream::connect(&good.host).unwrap(), server.connect());
    stalled.write("PUT", id, 100, "{");
    server.connect().write("PUT", id, 100, "{");
    let mut garbled = server.connect();
    garbled.write("G E T", id, 0, "");
    assert_eq!(garbled.read().status, 400);
    let mut huge = server.connect();
    huge.write("PUT", id, 1 << 40, "");
    assert_eq!(huge.read().body["error"]["code"], "RequestContentTooLarge");
    let mut foreign = server.connect();
    foreign.secret.pop();
    assert_eq!(foreign.send("GET", id, &Json::Null).status, 401);
    foreign.host = "example.com".into();
    assert_eq!(foreign.send("GET", id, &Json::Null).status, 421);

    assert_eq!(good.deploy(id, &widget()), "Succeeded");
}

#[test]
fn each_run_has_a_secret_and_a_certificate_of_its_own() {
    let project = Project::new();
    let [one, other] = [(); 2].map(|()| start(&project, &[]));
    let certificate =
        |server: &Server| std::fs::read_to_string(&server.variables["SSL_CERT_FILE"]).unwrap();
    assert_ne!(one.variables["AZURE_CLIENT_SECRET"], other.variables["AZURE_CLIENT_SECRET"]);
    assert!(certificate(&one) != certificate(&other) && !certificate(&one).contains("PRIVATE"));
    let port = one.variables["ARMREPRO_ENDPOINT"].rsplit(':').next().unwrap();
    project.run_args(&["serve", "--port", port]).check(2, &["cannot listen on port"]);
}

#[test]
fn bad_usage_runs_nothing() {
    let project = Project::new();
    project.write("taken/file", "mine").write("bad.json", "{");
    project.run("serve --record taken -- nothing").check(2, &["exists already"]);
    project.run("serve --state bad.json -- nothing").check(2, &["bad.json:1:2"]);
    project
        .run("serve --state new.json -- no-such-program")
        .check(2, &["cannot run 'no-such-program'"]);
    assert!(!project.path("new.json").exists());
}

#[cfg(unix)]
mod with_a_shell {
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;
    use std::process::{Command, Stdio};

    use super::*;

    /// Sends a signal to the server alone, and gives its exit status.
    fn end(server: &mut Server, signal: &str) -> Option<i32> {
        Command::new("kill").args([signal, &server.process.id().to_string()]).status().unwrap();
        server.process.wait().unwrap().code()
    }

    #[test]
    fn the_status_is_the_commands() {
        let project = Project::new();
        for (script, status) in [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)] {
            assert_eq!(project.run_args(&["serve", "--", "sh", "-c", script]).status, Some(status));
        }
        let mut command =
            project.command(&["serve", "--", "sh", "-c", "echo \"[$AZURE_CLOUD_NAME]\""]);
        assert_eq!(command.env("AZURE_CLOUD_NAME", "AzureCloud").output().unwrap().stdout, b"[]\n");
    }

    #[test]
    fn ctrl_c_ends_all_that_the_command_started_and_keeps_the_state() {
        let project = Project::new();
        let script = "sleep 600 & env | grep -E '^(ARMREPRO|AZURE|SSL)'; echo '#'; wait";
        let mut server = Server::start(
            project
                .command(&["serve", "--state", "s.json", "--", "sh", "-c", script])
                .stderr(Stdio::null()),
        );
        let private = Path::new(&server.variables["AZURE_CONFIG_DIR"]).parent().unwrap().to_owned();
        assert_eq!(private.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        let body = json!({"properties": {"mode": "Incremental", "template": widget()}});
        assert_eq!(
            server
                .connect()
                .send("PUT", &in_group("Microsoft.Resources/deployments/d"), &body)
                .status,
            201
        );

        assert_eq!(end(&mut server, "-INT"), Some(130));
        // The pipe closes only when `sleep` has ended too.
        server.process.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        assert!(!private.exists());
        let again = start(&project, &["--state", "s.json"]);
        let read = |short| {
            again.connect().send("GET", &in_group(short), &Json::Null).body["properties"].take()
        };
        assert_eq!(read("Example.Things/widgets/w")["colour"], "red");
        assert_eq!(read("Microsoft.Resources/deployments/d")["outputs"]["colour"]["value"], "red");
    }

    #[test]
    fn a_recording_ends_as_the_clients_did_and_holds_no_secret() {
        let project = Project::new();
        let refusal = json!({"method": "DELETE", "path": "*/w", "status": 409, "body": {"error": {"code": "InUse", "message": "No."}}});
        project.json("m.json", json!({"replies": [refusal], "secrets": {"Microsoft.KeyVault/vaults/v/secrets/s": "in-the-vault"}}));
        let mut server = start(&project, &["--mocks", "m.json", "--record", "cases/c"]);
        let (mut azure, id) = (server.connect(), &in_group("Example.Things/widgets/w"));
        let mut secretive = widget();
        secretive["parameters"] = json!({
            "colour": {"type": "secureString", "minLength": 12},
            "other": {"type": "secureString", "defaultValue": "in-the-template"},
        });
        let body = json!({"properties": {"mode": "Incremental", "template": secretive, "parameters": {"colour": {"value": "in-the-parameters"}}}});
        azure.send("PUT", &in_group("Microsoft.Resources/deployments/d"), &body);
        azure.send("PATCH", id, &json!({"properties": {"adminPassword": "in-the-patch"}}));
        assert_eq!(
            azure.deploy(&in_group("Microsoft.Resources/deployments/e"), &template(json!({}))),
            "Succeeded"
        );
        assert_eq!(azure.send("DELETE", id, &Json::Null).status, 409);
        assert_eq!(end(&mut server, "-TERM"), Some(0));

        let result = project.run("test --output json").check(0, &[]).json()["results"][0].take();
        assert_eq!(
            [&result["step"], &result["status"], &result["error"]["code"]],
            [&json!(4), &json!("Failed"), &json!("InUse")]
        );
        for file in project.path("cases/c").read_dir().unwrap() {
            let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
            assert!(!text.contains("in-the-"), "{text}");
        }
    }
}
