//! Exports and imports. An export's ticket is a saved value, which goes from process to process.

use super::builder::Builder;
use super::pool;
use crate::calls::value::Value::{Out, PointerTo, Saved};
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::names::*;
use crate::catalogue::{Constant, Function};
use crate::plan::{Export, SavedId, SavedPlace, SavedType, Shared};
use crate::spec::words::ElementType;

/// A saved value of the type that one of a function's parameters points to.
pub fn place_for(
    b: &Builder,
    id: SavedId,
    function: Function,
    parameter: usize,
) -> Box<SavedPlace> {
    let (_, pointer) = function.parameters(b.instance.cuda)[parameter];
    let pointee = pointer.pointee().expect("the parameter is a pointer");
    SavedPlace::whole(id, SavedType::Catalogue(pointee)).into()
}

pub fn descriptor_type(b: &Builder) -> Constant {
    b.pick(
        cudaMemHandleTypePosixFileDescriptor,
        CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
    )
}

/// The function that exports, and the place that it writes.
fn exporter(b: &Builder, export: Export) -> (Function, Box<SavedPlace>) {
    let function = match export.of {
        Shared::Memory(_) => b.pick(cudaIpcGetMemHandle, cuIpcGetMemHandle),
        Shared::PoolMemory(_) => b.pick(cudaMemPoolExportPointer, cuMemPoolExportPointer),
        Shared::Event(_) => b.pick(cudaIpcGetEventHandle, cuIpcGetEventHandle),
        Shared::Pool(_) => b.pick(
            cudaMemPoolExportToShareableHandle,
            cuMemPoolExportToShareableHandle,
        ),
        Shared::Physical(_) => cuMemExportToShareableHandle,
    };
    let ticket = match export.of.is_descriptor() {
        true => SavedPlace::whole(export.ticket, SavedType::Element(ElementType::I32)).into(),
        false => place_for(b, export.ticket, function, 0),
    };
    (function, ticket)
}

pub fn export(b: &mut Builder, export: Export) {
    let (function, ticket) = exporter(b, export);
    let mut arguments = vec![Value::save(&ticket)];
    arguments.extend(match export.of {
        Shared::Memory(id) | Shared::PoolMemory(id) => {
            vec![b.address(b.instance.whole(id))]
        }
        Shared::Event(id) => values![id],
        Shared::Pool(id) => values![pool::handle(b, id), descriptor_type(b), 0],
        Shared::Physical(id) => values![id, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0],
    });
    b.call(function, arguments);
}

pub fn import(b: &mut Builder, export: Export, into: Shared) {
    let (_, ticket) = exporter(b, export);
    match into {
        Shared::Memory(id) => {
            let flags = b.pick(
                cudaIpcMemLazyEnablePeerAccess,
                CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS,
            );
            let arguments = values![Out(Slot::Buffer(id)), Saved(ticket), flags];
            b.either(cudaIpcOpenMemHandle, cuIpcOpenMemHandle, arguments);
        }
        Shared::PoolMemory(id) => {
            let pool = b.instance.buffer(id).pool;
            let pool = Slot::Pool(pool.expect("a pool's memory has a pool"));
            let arguments = values![Out(Slot::Buffer(id)), pool, PointerTo(ticket)];
            b.either(cudaMemPoolImportPointer, cuMemPoolImportPointer, arguments);
        }
        Shared::Event(id) => {
            let arguments = vec![Out(Slot::Event(id)), Saved(ticket)];
            b.either(cudaIpcOpenEventHandle, cuIpcOpenEventHandle, arguments);
        }
        Shared::Pool(id) => b.either(
            cudaMemPoolImportFromShareableHandle,
            cuMemPoolImportFromShareableHandle,
            values![Out(Slot::Pool(id)), Saved(ticket), descriptor_type(b), 0],
        ),
        Shared::Physical(id) => {
            let kind = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
            let arguments = values![Out(Slot::Physical(id)), Saved(ticket), kind];
            b.call(cuMemImportFromShareableHandle, arguments);
        }
    }
}
