//! A small wheel, served by a package index on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use super::*;

const WHEEL: &str = "mock-1.0-py3-none-any.whl";
const PLUGIN: &[u8] = b"the plugin";

fn wheel(folder: &Path, plugin: &[u8]) -> Vec<u8> {
    for (name, contents) in [
        ("mock/plugin.so", plugin),
        ("mock-1.0.dist-info/METADATA", b"Metadata-Version: 2.1\nName: mock\nVersion: 1.0\n"),
        ("mock-1.0.dist-info/WHEEL", b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        ("mock-1.0.dist-info/RECORD", b""),
    ] {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let zip = ["-m", "zipfile", "-c", WHEEL, "mock", "mock-1.0.dist-info"];
    assert!(Command::new("python3").args(zip).current_dir(folder).status().unwrap().success());
    fs::read(folder.join(WHEEL)).unwrap()
}

/// The address of an index that has only this wheel.
fn serve(wheel: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/simple", listener.local_addr().unwrap());
    let page = format!("<!DOCTYPE html><a href='{WHEEL}'>{WHEEL}</a>").into_bytes();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let (kind, body) =
                if request[0].contains(WHEEL) { ("application/zip", &wheel) } else { ("text/html", &page) };
            write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n", body.len())
                .unwrap();
            stream.write_all(body).unwrap();
        }
    });
    address
}

fn sha256(bytes: &[u8]) -> &'static str {
    Digest::of(&[bytes]).to_string().leak()
}

#[test]
fn only_the_pinned_wheel_of_the_configured_index_is_installed() {
    let home = tempfile::tempdir().unwrap();
    let (genuine, impostor) = (wheel(home.path(), PLUGIN), wheel(home.path(), b"something else"));
    let package = PluginPackage {
        name: "mock",
        requirement: "mock==1.0",
        wheel_sha256: sha256(&genuine),
        member: "mock/plugin.so",
        member_sha256: sha256(PLUGIN),
    };
    let (configuration, path) = (home.path().join("pip.conf"), home.path().join("plugins/plugin.so"));
    let fetch = |wheel| {
        let index = serve(wheel);
        let settings = format!("[install]\nindex-url = {index}\nextra-index-url =\nfind-links =\nproxy =\n");
        fs::write(&configuration, settings + "no-cache-dir = true\nrequire-virtualenv = true\nquiet = 2\n").unwrap();
        package.fetch(&path, &|python| {
            let mut command = Command::new(python);
            let inherited = env::vars_os().filter(|(name, _)| name == "PATH" || name == "HOME");
            command.env_clear().envs(inherited).env("PIP_CONFIG_FILE", &configuration);
            command
        })
    };
    let files = || fs::read_dir(path.parent().unwrap()).unwrap().count();

    assert_eq!(fetch(impostor).unwrap_err().to_string(), "pip could not fetch mock==1.0 at its pinned hash");
    assert_eq!(files(), 0);

    fs::write(&path, &PLUGIN[1..]).unwrap();
    assert!(!package.is_at(&path));
    fetch(genuine).unwrap();
    assert_eq!((fs::read(&path).unwrap(), files()), (PLUGIN.into(), 1));
    assert!(package.is_at(&path));
}
