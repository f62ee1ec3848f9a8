/* The program behind the recordings in this folder: it checks and sorts invented orders. */
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

enum {
	ORDERS = 20000,
	CUSTOMERS = 600
};

static unsigned orders[ORDERS], customers[CUSTOMERS];

static KEEP void receive_orders(unsigned seed)
{
	for (int i = 0; i < ORDERS; i++)
		orders[i] = seed = seed * 1664525 + 1013904223;
}

static KEEP int find_customer(unsigned order)
{
	for (int i = 0; i < CUSTOMERS; i++)
		if (customers[i] == order % CUSTOMERS)
			return i;
	return -1;
}

static KEEP unsigned checksum(unsigned order)
{
	for (int bit = 0; bit < 64; bit++)
		order = order >> 1 ^ (order & 1 ? 0xedb88320 : 0);
	return order;
}

static KEEP unsigned check_orders(void)
{
	unsigned sum = 0;
	for (int i = 0; i < ORDERS; i++)
		sum += checksum(orders[i]) + (unsigned)find_customer(orders[i]);
	return sum;
}

static int compare_orders(const void *a, const void *b)
{
	return (*(const unsigned *)a > *(const unsigned *)b) -
	       (*(const unsigned *)a < *(const unsigned *)b);
}

int main(int argc, char **argv)
{
	unsigned sum = 0;
	for (unsigned i = 0; i < CUSTOMERS; i++)
		customers[i] = i;
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--) {
		receive_orders((unsigned)rounds);
		sum += check_orders();
		qsort(orders, ORDERS, sizeof *orders, compare_orders);
	}
	printf("%u\n", sum);
	return 0;
}
