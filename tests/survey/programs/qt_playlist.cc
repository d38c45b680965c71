// A playlist on Qt. The argument chooses the bug.
#include <QCoreApplication>
#include <QFile>
#include <QStringList>
#include <QTimer>

class Playlist : public QObject
{
  public:
    QString titleAt(int index) const
    {
        return titles.at(index);
    }
    void setVolume(int percent)
    {
        Q_ASSERT(percent <= 100);
        volume = percent;
    }
    void load(const QString &path)
    {
        if (!QFile::exists(path))
            qFatal("cannot open playlist %s", qPrintable(path));
    }
    void advance()
    {
        if (++playing >= titles.size())
            qFatal("played past the end");
    }

  private:
    QStringList titles{"Overture"};
    int volume = 0, playing = 0;
};

int main(int argc, char **argv)
{
    QCoreApplication application(argc, argv);
    QString bug = argv[1];
    Playlist playlist;
    playlist.load(bug == "fatal" ? "missing.m3u" : ".");
    playlist.setVolume(bug == "assertion" ? 110 : 50);
    playlist.setObjectName(playlist.titleAt(bug == "index" ? 3 : 0));
    QTimer::singleShot(0, &playlist, &Playlist::advance);
    return application.exec();
}
