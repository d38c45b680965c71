// An addon for sample_node.py. SIGUSR2 stops the main thread twice: where the signal lands, and at
// V8's next check for interrupts, where it prints V8's own traceback. A byte on stdin ends each
// stop.
#include <node.h>

#include <csignal>
#include <cstdio>
#include <unistd.h>

static v8::Isolate *main_isolate;

static void wait_for_sampler()
{
    char byte;

    if (write(STDERR_FILENO, "stopped\n", 8) != 8 || read(STDIN_FILENO, &byte, 1) != 1)
        _exit(0);
}

static void print_traceback(v8::Isolate *isolate, void *)
{
    v8::HandleScope scope(isolate);
    auto trace = v8::StackTrace::CurrentStackTrace(isolate, 5000);

    for (int i = 0; i < trace->GetFrameCount(); i++) {
        auto frame = trace->GetFrame(isolate, i);
        v8::String::Utf8Value name(isolate, frame->GetFunctionName()),
            file(isolate, frame->GetScriptName());
        dprintf(STDERR_FILENO, "frame\t%s\t%s\t%d\n", *name ? *name : "", *file ? *file : "",
                frame->GetLineNumber());
    }
    wait_for_sampler();
}

static void on_signal(int)
{
    wait_for_sampler();
    main_isolate->RequestInterrupt(print_traceback, nullptr);
}

NODE_MODULE_INIT()
{
    main_isolate = v8::Isolate::GetCurrent();
    signal(SIGUSR2, on_signal);
    wait_for_sampler();
}
