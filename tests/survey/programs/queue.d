// A queue of jobs. The argument chooses the bug.
module queue;

class Job
{
    Job next;
}

struct Queue
{
    Job[] jobs;

    void append(Job last, Job job)
    {
        last.next = job;
        jobs ~= job;
    }

    Job at(size_t index)
    {
        return jobs[index];
    }

    void pop()
    {
        assert(jobs.length > 0, "the queue is empty");
        jobs = jobs[1 .. $];
    }

    void reserve(size_t count)
    {
        if (count > 100)
            throw new Exception("no room for 5000 jobs");
        jobs.length = count;
    }
}

__gshared Job newest;

int main(string[] arguments)
{
    Queue waiting;
    const bug = arguments[1];
    if (bug == "null")
        waiting.append(newest, new Job);
    if (bug == "assertion")
        waiting.pop();
    waiting.reserve(bug == "thrown" ? 5000 : 2);
    return waiting.at(bug.length) is null;
}
