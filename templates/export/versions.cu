{# The steps call the signatures of the instance's CUDA version. Each block here is for a function whose signature
   changed, is named without its prefix, and lets the other version's toolkit compile the same call. #}
{% set Result = "cudaError_t" if runtime else "CUresult" %}
{% set Stream = "cudaStream_t" if runtime else "CUstream" %}
{% set Location = "cudaMemLocation" if runtime else "CUmemLocation" %}
{% set Advice = "cudaMemoryAdvise" if runtime else "CUmem_advise" %}
{% set Graph = "cudaGraph_t" if runtime else "CUgraph" %}
{% set Node = "cudaGraphNode_t" if runtime else "CUgraphNode" %}
{% set Params = "cudaGraphNodeParams" if runtime else "CUgraphNodeParams" %}
{% set Status = "cudaStreamCaptureStatus" if runtime else "CUstreamCaptureStatus" %}
{% set Attributes = "cudaMemcpyAttributes" if runtime else "CUmemcpyAttributes" %}
{% set address = "void*" if runtime else "CUdeviceptr" %}
{% set other_toolkit = "#if CUDA_VERSION >= 13000  // CUDA 12's signature, for a newer toolkit." if cuda == 12
                       else "#if CUDA_VERSION < 13000  // CUDA 13's signature, for an older toolkit." %}

{% block on_device %}
{{ Location }} on_device() { return { {{- "cudaMemLocationTypeDevice, 0" if runtime else "CU_MEM_LOCATION_TYPE_DEVICE, device" -}} }; }
{% endblock %}

{% block on_host %}
{{ Location }} on_host() { return { {{- "cudaMemLocationTypeHost" if runtime else "CU_MEM_LOCATION_TYPE_HOST" }}, 0}; }
{% endblock %}

{% block on_numa_node %}
{{ Location }} on_numa_node(int id) { return { {{- "cudaMemLocationTypeHostNuma" if runtime else "CU_MEM_LOCATION_TYPE_HOST_NUMA" }}, id}; }
{% endblock %}

{% block MemPrefetchAsync %}
{{ other_toolkit }}
{% if cuda == 12 %}
{{ Result }} {{ cu }}MemPrefetchAsync({{ pointer }} start, size_t size, int to, {{ Stream }} stream) {
    return {{ cu }}MemPrefetchAsync(start, size, to < 0 ? on_host() : on_device(), 0, stream);
}
{% else %}
{{ Result }} {{ cu }}MemPrefetchAsync({{ pointer }} start, size_t size, {{ Location }} to, unsigned flags, {{ Stream }} stream) {
    return {{ cu }}MemPrefetchAsync_v2(start, size, to, flags, stream);
}
{% endif %}
#endif
{% endblock %}

{% block MemPrefetchAsync_v2 %}
{% if runtime or ptds %}
{{ other_toolkit }}
{{ Result }} {{ cu }}MemPrefetchAsync_v2({{ pointer }} start, size_t size, {{ Location }} to, unsigned flags, {{ Stream }} stream) {
    return {{ cu }}MemPrefetchAsync(start, size, to, flags, stream);
}
#endif
{% endif %}
{% endblock %}

{% block MemAdvise %}
{{ other_toolkit }}
{% if cuda == 12 %}
{{ Result }} {{ cu }}MemAdvise({{ pointer }} start, size_t size, {{ Advice }} advice, int to) {
    return {{ cu }}MemAdvise(start, size, advice, to < 0 ? on_host() : on_device());
}
{% else %}
{{ Result }} {{ cu }}MemAdvise({{ pointer }} start, size_t size, {{ Advice }} advice, {{ Location }} to) {
    return {{ cu }}MemAdvise_v2(start, size, advice, to);
}
{% endif %}
#endif
{% endblock %}

{% block MemAdvise_v2 %}
{% if runtime %}
{{ other_toolkit }}
#define cudaMemAdvise_v2 cudaMemAdvise
#endif
{% endif %}
{% endblock %}

{% block MemcpyBatchAsync %}
{{ other_toolkit }}
{{ Result }} {{ cu }}MemcpyBatchAsync({{ address }}* to, {{ address }}* from, size_t* sizes, size_t count, {{ Attributes }}* attributes,
        size_t* starts, size_t attribute_count, {{ "size_t*, " if cuda == 12 }}{{ Stream }} stream) {
{% if cuda == 13 %}
    size_t failed;
{% endif %}
    return {{ cu }}MemcpyBatchAsync(to, from, sizes, count, attributes, starts, attribute_count, {{ "&failed, " if cuda == 13 }}stream);
}
#endif
{% endblock %}

{% block GraphAddNode %}
{{ other_toolkit }}
{{ Result }} {{ cu }}GraphAddNode({{ Node }}* node, {{ Graph }} graph, const {{ Node }}* after, {{ "std::nullptr_t, " if cuda == 13 }}size_t count,
        {{ Params }}* params) {
    return {{ cu }}GraphAddNode(node, graph, after, {{ "nullptr, " if cuda == 12 }}count, params);
}
#endif
{% endblock %}

{% block GraphGetEdges %}
{{ other_toolkit }}
{{ Result }} {{ cu }}GraphGetEdges({{ Graph }} graph, {{ Node }}* from, {{ Node }}* to, {{ "std::nullptr_t, " if cuda == 13 }}size_t* count) {
    return {{ cu }}GraphGetEdges(graph, from, to, {{ "nullptr, " if cuda == 12 }}count);
}
#endif
{% endblock %}

{% block last_captured %}
// The node that the last call on a capturing stream added.
{{ Node }} last_captured({{ Stream }} stream) {
    {{ Status }} status;
    const {{ Node }}* last;
    size_t count = 0;
#if CUDA_VERSION >= 13000
    CHECK({{ cu }}StreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, nullptr, &count));
#else
    CHECK({{ cu }}StreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, &count));
#endif
    return count ? last[count - 1] : nullptr;
}
{% endblock %}
