// A ledger that checks itself with glog. The argument chooses the bug.
#include <glog/logging.h>
#include <map>
#include <string>

namespace bank
{
struct Journal {
    int entries;
};

class Ledger
{
  public:
    void deposit(const std::string &name, int amount)
    {
        CHECK_GT(amount, 0) << "for " << name;
        balances[name] += amount;
    }
    void withdraw(const std::string &name, int amount)
    {
        int &balance = find(name);
        CHECK(amount <= balance) << name << " is overdrawn";
        balance -= amount;
    }
    int audit()
    {
        return CHECK_NOTNULL(journal)->entries;
    }
    void close()
    {
        journal->entries = balances.size();
    }

    Journal *journal = nullptr;

  private:
    int &find(const std::string &name)
    {
        auto found = balances.find(name);
        if (found == balances.end())
            LOG(FATAL) << "no account named " << name;
        return found->second;
    }

    std::map<std::string, int> balances;
};
} // namespace bank

bank::Ledger ledger;

int main(int, char **argv)
{
    google::InitGoogleLogging(argv[0]);
    google::InstallFailureSignalHandler();
    FLAGS_log_dir = ".";
    std::string bug = argv[1];
    ledger.deposit("alice", bug == "negative-deposit" ? -5 : 50);
    ledger.withdraw(bug == "unknown-account" ? "carol" : "alice", bug == "overdraft" ? 80 : 20);
    if (bug == "null-journal")
        return ledger.audit();
    ledger.close();
}
