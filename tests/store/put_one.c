/* Stores one entry where the environment says. containers.sh runs it set-uid. */
#include "store/store.h"

int main(void)
{
    store_put(store_shared(), &(struct key){{{1}}, {{2}}}, (struct view){"value", 5});
    return 0;
}
