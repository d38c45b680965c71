/* Dies in each of Qt's ways. */
#include "bugs.h"

#include <QtCore/QDebug>

static void ignore(QtMsgType, const QMessageLogContext &, const QString &)
{
}

BUG(plain)
{
    Q_ASSERT(three == 7);
}
BUG(explained)
{
    Q_ASSERT_X(three == 7, "Cart::add", "no room");
}
BUG(fatal)
{
    if (three)
        qFatal("no screen %d in Z\xc3\xbcrich \xf0\x9f\x96\xa5", three);
}
BUG(own_handler)
{
    qInstallMessageHandler(ignore);
    qWarning("earlier");
    if (three)
        qFatal("no screen %d", three);
}
BUG(warning)
{
    qInfo("earlier");
    qWarning("disk %d is slow", three);
    three = 0;
}
BUG(streamed)
{
    qInfo("earlier");
    qWarning() << "disk" << three << "is slow ü€🖥";
    three = 0;
}
BUG(warning_then_abort)
{
    qWarning("ASSERT: \"harmless\" in file a.cc, line 1");
    if (three)
        abort();
}

int main(int, char **argv)
{
    RUN(plain);
    RUN(explained);
    RUN(fatal);
    RUN(own_handler);
    RUN(warning);
    RUN(streamed);
    RUN(warning_then_abort);
    return three;
}
