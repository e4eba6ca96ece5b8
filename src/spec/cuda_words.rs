//! CUDA's own words for what a spec spells otherwise, so that a mistake can lead to ours.

/// How a function's name starts, the operation that calls it, and any field that chooses it. The
/// names are in lower case, without `cuda`, `cu` and `_`.
const OPERATIONS: &[(&str, &str, &str)] = &[
    ("memcpy2d", "copy_2d", ""),
    ("memcpy3d", "copy_3d", ""),
    ("memcpybatch", "copy_batch", ""),
    ("memcpypeer", "copy", "peer: true"),
    ("memcpy", "copy", ""),
    ("memset", "memset", ""),
    ("mallochost", "alloc", "kind: pinned"),
    ("memallochost", "alloc", "kind: pinned"),
    ("hostalloc", "alloc", "kind: pinned"),
    ("memhostalloc", "alloc", "kind: pinned"),
    ("mallocmanaged", "alloc", "kind: managed"),
    ("memallocmanaged", "alloc", "kind: managed"),
    ("mallocarray", "alloc", "kind: array"),
    ("malloc3darray", "alloc", "kind: array"),
    ("arraycreate", "alloc", "kind: array"),
    ("array3dcreate", "alloc", "kind: array"),
    ("mallocpitch", "alloc", "kind: pitched"),
    ("malloc3d", "alloc", "kind: pitched"),
    ("memallocpitch", "alloc", "kind: pitched"),
    ("mallocfrompool", "alloc", "pool"),
    ("memallocfrompool", "alloc", "pool"),
    ("malloc", "alloc", ""),
    ("memalloc", "alloc", ""),
    ("free", "free", ""),
    ("memfree", "free", ""),
    ("arraydestroy", "free", ""),
    ("memaddressfree", "free", ""),
    ("hostregister", "register", ""),
    ("memhostregister", "register", ""),
    ("hostunregister", "unregister", ""),
    ("memhostunregister", "unregister", ""),
    ("memaddressreserve", "reserve", ""),
    ("memcreate", "create", ""),
    ("memmap", "map", ""),
    ("memsetaccess", "access", ""),
    ("memunmap", "unmap", ""),
    ("memrelease", "destroy", ""),
    ("streamcreate", "stream", ""),
    ("eventcreate", "event", ""),
    ("eventrecord", "record", ""),
    ("streamwaitevent", "wait", ""),
    ("waitevent", "wait", ""),
    ("streamwaitvalue", "wait_value", ""),
    ("streamwritevalue", "write_value", ""),
    ("streamsynchronize", "sync", ""),
    ("eventsynchronize", "sync", ""),
    ("devicesynchronize", "sync", ""),
    ("ctxsynchronize", "sync", ""),
    ("synchronize", "sync", ""),
    ("streamquery", "expect", "stream"),
    ("eventquery", "expect", "event"),
    ("eventelapsedtime", "expect", "elapsed"),
    ("pointergetattribute", "expect", "pointer"),
    ("memrangegetattribute", "expect", "range"),
    ("mempoolgetattribute", "expect", "pool"),
    ("streamiscapturing", "expect", "capture"),
    ("getlasterror", "expect", "last_error"),
    ("peekatlasterror", "expect", "last_error"),
    ("streamdestroy", "destroy", ""),
    ("eventdestroy", "destroy", ""),
    ("graphdestroy", "destroy", ""),
    ("graphexecdestroy", "destroy", ""),
    ("mempooldestroy", "destroy", ""),
    ("launchkernel", "launch", "kernel"),
    ("graphlaunch", "launch", "graph"),
    ("launchhostfunc", "callback", ""),
    ("streamaddcallback", "callback", ""),
    ("memprefetchbatch", "prefetch_batch", ""),
    ("memprefetch", "prefetch", ""),
    ("memdiscard", "discard_batch", ""),
    ("memadvise", "advise", ""),
    ("streamattachmem", "attach", ""),
    ("mempoolcreate", "pool", ""),
    ("ctxcreate", "context", ""),
    ("greenctxcreate", "context", "sms"),
    ("ctxdestroy", "destroy", ""),
    ("ctxenablepeeraccess", "peer_access", ""),
    ("deviceenablepeeraccess", "peer_access", ""),
    ("ipcget", "export", ""),
    ("ipcopen", "import", ""),
    ("mempoolsetattribute", "configure", ""),
    ("mempooltrim", "trim", ""),
    ("devicegraphmemtrim", "trim", ""),
    ("graphcreate", "graph", ""),
    ("graphadd", "graph", "nodes"),
    ("graphadddependencies", "edit", "link"),
    ("graphremovedependencies", "edit", "unlink"),
    ("graphdestroynode", "edit", "remove"),
    ("graphclone", "clone", ""),
    ("graphinstantiate", "instantiate", ""),
    ("graphupload", "upload", ""),
    ("graphexec", "update", ""),
    ("graphnodesetenabled", "update", "enabled"),
    ("streambegincapture", "begin_capture", ""),
    ("streamendcapture", "end_capture", ""),
    ("threadexchangestreamcapturemode", "capture_mode", ""),
];

/// The names of CUDA's parameters, and the field that each may mean.
const FIELDS: &[(&str, &[&str])] = &[
    ("from", &["src", "source"]),
    ("to", &["dst", "dest", "destination"]),
    ("size", &["count", "bytes", "bytecount", "bytesize"]),
    ("buffer", &["ptr", "devptr", "dptr", "dst"]),
    ("from_pitch", &["spitch", "srcpitch"]),
    ("to_pitch", &["dpitch", "dstpitch"]),
    ("grid", &["griddim"]),
    ("block", &["blockdim"]),
    ("kernel", &["func"]),
    ("stream", &["hstream"]),
    ("event", &["hevent"]),
    ("within", &["context", "ctx"]),
    ("gpu", &["device", "dev"]),
];

fn squash(word: &str) -> String {
    word.replace('_', "").to_ascii_lowercase()
}

/// The rest of a name that starts with `cuda` or `cu`.
fn without_prefix(name: &str) -> Option<&str> {
    name.strip_prefix("cuda").or(name.strip_prefix("cu"))
}

/// The help for an unknown operation whose key is one of CUDA's functions.
pub fn operation_help(key: &str) -> Option<String> {
    let name = squash(key);
    let name = without_prefix(&name).unwrap_or(&name);
    let matches = OPERATIONS.iter().filter(|row| name.starts_with(row.0));
    let longest = matches.max_by_key(|row| row.0.len());
    let suggestion = longest.map(|(_, operation, field)| {
        let stream = if name.contains("async") { "stream" } else { "" };
        match (*field, stream) {
            ("", "") => format!("did you mean `{operation}`?"),
            (field, "") | ("", field) => format!("did you mean `{operation}`, with `{field}`?"),
            _ => format!("did you mean `{operation}`, with `{field}` and `{stream}`?"),
        }
    });
    let is_capital = |first: char| first.is_ascii_uppercase();
    if !without_prefix(key).is_some_and(|rest| rest.starts_with(is_capital)) {
        return suggestion;
    }
    let call = format!("`call: {{function: {key}, args: [...]}}`");
    Some(match suggestion {
        Some(suggestion) => format!("{suggestion} Or write {call}"),
        None => format!("write {call}"),
    })
}

/// The field among `known` that a parameter of CUDA's stands for.
pub fn field(key: &str, known: &[&str]) -> Option<&'static str> {
    let key = squash(key);
    let found = FIELDS
        .iter()
        .find(|(field, names)| names.contains(&&*key) && known.contains(field));
    found.map(|&(field, _)| field)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::steps::Operation;

    #[test]
    fn every_suggestion_is_an_operation() {
        for (_, operation, _) in OPERATIONS {
            assert!(Operation::KEYS.contains(operation), "{operation}");
        }
    }
}
