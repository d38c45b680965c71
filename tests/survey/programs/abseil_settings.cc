// A store of settings on abseil. The argument chooses the bug.
#include <absl/base/internal/raw_logging.h>
#include <absl/container/flat_hash_map.h>
#include <absl/debugging/failure_signal_handler.h>
#include <absl/status/statusor.h>
#include <absl/strings/numbers.h>
#include <absl/synchronization/mutex.h>

static absl::StatusOr<int> number(const std::string &text)
{
    int value;
    if (!absl::SimpleAtoi(text, &value))
        return absl::InvalidArgumentError("not a number: " + text);
    return value;
}

struct Settings {
    void store(const std::string &key, const std::string &value)
    {
        mutex.AssertHeld();
        values[key] = value;
    }
    std::string lookup(const std::string &key)
    {
        return values.at(key);
    }
    int port()
    {
        return number(lookup("port")).value();
    }
    void reload()
    {
        ABSL_RAW_CHECK(!path.empty(), "settings were never loaded");
    }

    absl::Mutex mutex;
    absl::flat_hash_map<std::string, std::string> values;
    std::string path;
};

int main(int, char **argv)
{
    absl::InstallFailureSignalHandler({});
    std::string bug = argv[1];
    Settings settings;
    if (bug != "lock-not-held")
        settings.mutex.Lock();
    settings.store(bug == "missing-key" ? "host" : "port", bug == "bad-port" ? "http" : "80");
    int port = settings.port();
    settings.reload();
    return port;
}
