/* Every kernel language has bool, true and false. */
#pragma once
