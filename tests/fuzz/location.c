/* Input: a sample, one of its frames and a variable there, then an expression for where that
 * variable is. */
#include "lib/api/handles.h"
#include "lib/values/describe.h"
#include "tests/fuzz/samples.h"

/* A process keeps all that has been described, so it is opened afresh now and then. */
enum { MAX_FRAMES = 8, USES_PER_PROCESS = 1000 };

struct trial {
    struct inquest_process *process;
    struct bytes input;
};

static struct inquest_process *open_sample(unsigned number)
{
    static struct {
        struct sample_path program;
        struct inquest_session *session;
        struct inquest_process *process;
        unsigned uses;
    } samples[MAX_SAMPLES], *sample;
    struct inquest_error error;

    sample = &samples[number];
    if (!sample->session) {
        sample->program = sample_path(number, "program");
        sample->session = sample_session(sample->program.text);
    }
    if (sample->uses++ % USES_PER_PROCESS == 0) {
        inquest_close(sample->process);
        sample->process = inquest_open(sample->session, sample_path(number, "core").text, &error);
    }
    assert(sample->process);
    return sample->process;
}

static void read_variable(void *context)
{
    struct trial *trial = context;
    const struct inquest_named_frame *named =
        inquest_named_frame(trial->process, 0, bytes_u8(&trial->input) % MAX_FRAMES);
    struct value_frame *frame = named ? value_frame_get(&trial->process->frames, named) : NULL;
    size_t parts_left = MAX_PARTS_PER_VARIABLE;
    struct inquest_variable shown = {"name", "type"};

    if (!frame || !frame->site->variable_count)
        return;
    struct placed_variable placed =
        frame->site->variables[bytes_u8(&trial->input) % frame->site->variable_count];
    trial->input.format = value_frame_format(frame);
    placed.location = (struct location){
        LOCATION_EXPRESSION, bytes_left(&trial->input) % 2,
        .code = bytes_over(trial->input.at, bytes_left(&trial->input), trial->input.format),
        .unit = frame->site->unit, .owner = placed.variable.die};
    struct typed_value value = value_of_placed(frame, &placed);
    describe_value(&(struct description){&shown, NULL, &frame->model->unwinder->arena,
                                         .parts_left = &parts_left},
                   &value);
    check_variables(&shown, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trial trial = {.input = fuzz_input(data, size)};

    trial.process = open_sample(fuzz_take_sample(&trial.input));
    dwarf_try(read_variable, &trial);
    return 0;
}
