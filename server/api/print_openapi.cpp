// Prints the API's OpenAPI document. scripts/lint makes the dashboard's types from it.

#include <iostream>

#include "server/api/route.h"

int main() { std::cout << meshci::api::openapi_json(); }
