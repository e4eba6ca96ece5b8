# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, cudaEventRecord
x-setup: &setup
  - alloc: {name: input, kind: device, size: 1KiB, fill: {random: 1}}
  - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
  - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
  - stream: {name: producer, blocking: false}
  - stream: {name: consumer, blocking: false}
  - event: mark
x-produce: &produce
  - delay: {stream: producer, for: 1ms}
  - copy: {from: input, to: dev, stream: producer}
x-consume: &consume
  - copy: {from: dev, to: got, stream: consumer}
  - sync: consumer
  - expect: {buffer: got, equals: {random: 1}}
x-no-wait: &no-wait
  - {name: no-wait, drop: [fence]}
cases:
  - name: new-event-is-done
    about: An event that was never recorded stands for no work, so it is done even while the device is busy.
    vars: {recorded: false}
    steps:
      - event: mark
      - hold: default
      - {record: mark, when: recorded}
      - expect: {event: mark, is: done}
      - {sync: mark, error: none, when: not recorded}
      - release: default
    controls:
      - {name: recorded, set: {recorded: true}}

  - name: wait-ignores-a-first-record-made-later
    about: A wait for an event that has not been recorded yet holds nothing up, even once the event is recorded.
    steps:
      - *setup
      - {wait: {event: mark, stream: consumer}, error: none}
      - {hold: producer, id: gate}
      - {record: {event: mark, stream: producer}, id: late}
      - copy: {from: input, to: got, stream: consumer}
      - sync: consumer
      - expect: {buffer: got, equals: {random: 1}}
      - expect: {event: mark, is: pending}
      - release: producer
    controls:
      - {name: never-recorded, drop: [late]}

  - name: later-work-is-not-captured
    about: A wait covers the work before the record, and not what the recording stream is given afterwards.
    steps:
      - *setup
      - *produce
      - record: {event: mark, stream: producer}
      - hold: producer
      - {wait: {event: mark, stream: consumer}, id: fence}
      - *consume
      - release: producer
    controls: *no-wait

  - name: wait-takes-the-latest-record
    about: Recording again replaces what an event stands for, so a later wait follows the new work.
    steps:
      - *setup
      - record: {event: mark, stream: producer}
      - *produce
      - {record: {event: mark, stream: producer}, id: again}
      - wait: {event: mark, stream: consumer}
      - *consume
    controls:
      - {name: first-record-only, drop: [again]}

  - name: earlier-wait-survives-a-new-record
    about: Recording an event again on an idle stream does not free a stream that already waits for it.
    steps:
      - *setup
      - stream: {name: quiet, blocking: false}
      - *produce
      - record: {event: mark, stream: producer}
      - {wait: {event: mark, stream: consumer}, id: fence}
      - record: {event: mark, stream: quiet}
      - *consume
    controls: *no-wait

  - name: new-record-forgets-the-old-work
    about: An event that is recorded again no longer stands for the unfinished work of its first record.
    steps:
      - *setup
      - hold: producer
      - record: {event: mark, stream: producer}
      - delay: {stream: consumer, for: 1ms}
      - copy: {from: input, to: got, stream: consumer}
      - record: {event: mark, stream: consumer}
      - {sync: mark, id: fence}
      - expect: {buffer: got, equals: {random: 1}}
      - expect: {stream: producer, is: busy}
      - release: producer
    controls:
      - {name: no-sync, drop: [fence]}

  - name: old-record-does-not-complete-the-new
    about: When the work of a replaced record finishes, the event stays pending for the work of its latest one.
    steps:
      - *setup
      - hold: producer
      - copy: {from: input, to: got, stream: producer}
      - record: {event: mark, stream: producer}
      - hold: consumer
      - {record: {event: mark, stream: consumer}, id: again}
      - release: producer
      - sync: producer
      - expect: {buffer: got, equals: {random: 1}}
      - expect: {event: mark, is: pending}
      - release: consumer
    controls:
      - {name: first-record-only, drop: [again]}
