//! `--show` and `--delay`. The stand-in runs work at once here, so a race stays hidden until it is provoked.

use super::*;

fn eagerly(sandbox: &Sandbox, arguments: &str) -> Finished {
    let mut command = command(sandbox, arguments);
    command.env("STAND_IN_EAGER", "1").output().unwrap().into()
}

fn only_race(sandbox: &Sandbox) -> Value {
    let mut records = sandbox.records("out");
    records.retain(|it| it["spec"].is_string());
    assert_eq!(records.len(), 1, "{records:?}");
    records.remove(0)
}

/// The options of the command that the report gives.
fn provoking(race: &Value) -> &str {
    let (_, rest) = text(race, "detail")
        .split_once("provoke: cuspec watch ")
        .unwrap();
    rest.lines().next().unwrap()
}

#[test]
fn a_race_shows_and_its_fix_passes_under_the_same_delay() {
    let sandbox = sandbox();
    for name in [
        "checked_upload",
        "checked_kernels",
        "checked_refill",
        "checked_library",
    ] {
        let finished = eagerly(&sandbox, &format!("--show -- ./program {name}")).exits(1);
        assert_eq!(finished.stdout, "wrong result\n", "{name}");
        finished.says("and passed without");
        let race = only_race(&sandbox);
        assert_eq!(race["shown"], true, "{name}");

        let command = provoking(&race).replace("'<hidden>'", name);
        eagerly(&sandbox, &command)
            .exits(1)
            .says("the program exited with status 1");
        eagerly(&sandbox, &format!("{command} fixed"))
            .exits(0)
            .says("delayed, the program passed");
        assert_eq!(only_race(&sandbox), race);
    }
}

#[test]
fn nothing_is_delayed_unless_it_is_asked_for() {
    let sandbox = sandbox();
    assert_eq!(
        eagerly(&sandbox, "-- ./program checked_kernels")
            .exits(1)
            .stdout,
        ""
    );
    assert_eq!(only_race(&sandbox)["shown"], Value::Null);
    eagerly(&sandbox, "--delay program.c:1 -- ./program checked_kernels")
        .exits(4)
        .says("queued nothing");
}

#[test]
fn a_possible_race_becomes_a_race_only_if_the_delay_makes_the_program_fail() {
    let sandbox = sandbox();
    for (name, exit, verdict, shown) in [
        ("checked_flag", 1, "race", true),
        ("polled_flag", 0, "inconclusive", false),
        ("once", 0, "inconclusive", true),
    ] {
        eagerly(&sandbox, &format!("--show -- ./program {name}")).exits(exit);
        let race = only_race(&sandbox);
        assert_eq!(
            (text(&race, "verdict"), &race["shown"]),
            (verdict, &shown.into()),
            "{name}"
        );
    }
}

#[test]
fn a_librarys_own_stream_is_never_delayed() {
    let sandbox = sandbox();
    eagerly(&sandbox, "--show -- ./program one_private")
        .exits(0)
        .says("queued nothing that may be delayed");
}

#[test]
fn each_run_gets_the_whole_of_a_file_on_its_input() {
    let sandbox = sandbox();
    sandbox.write("input.txt", "line\n");
    let mut run = command(&sandbox, "--show -- sh -c 'cat; ./program kernels'");
    run.stdin(fs::File::open(sandbox.path("input.txt")).unwrap());
    assert_eq!(Finished::from(run.output().unwrap()).stdout, "line\nline\n");
}

#[test]
fn an_interrupted_program_is_not_run_again() {
    let sandbox = sandbox();
    let script = "echo ran; ./program kernels; kill $PPID; while :; do sleep 0.05; done";
    let finished = eagerly(&sandbox, &format!("--show -- sh -c '{script}'")).exits(1);
    assert_eq!(finished.stdout, "ran\n");
}

#[test]
fn the_command_names_no_argument_that_could_be_a_secret() {
    let sandbox = sandbox();
    eagerly(
        &sandbox,
        "-- env KEY=hunter2 ./program kernels -q --quiet --key=hunter2 -phunter2",
    )
    .exits(1);
    let wanted =
        "-- env 'KEY=<hidden>' ./program '<hidden>' -q --quiet '--key=<hidden>' '<hidden>'";
    assert!(provoking(&only_race(&sandbox)).ends_with(wanted));
}
